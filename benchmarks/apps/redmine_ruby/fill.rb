# Installs the site that stdin describes, and writes each true page's sentence to `paths.json`.
site = JSON.parse($stdin.read, object_class: OpenStruct)
ActiveRecord::Migration.verbose = false
ActiveRecord::Base.connection.execute('PRAGMA synchronous = OFF')
ActiveRecord::Base.connection.migration_context.migrate
ActiveRecord::Base.descendants.each(&:reset_column_information)
Setting.clear_cache

def days_ago(days)
  ShiftedClock.offset = -(days * 86_400).to_i
end

def attach(record, file)
  Attachment.create!(container: record, author: User.current, filename: file.name, file: file.text)
end

sentences = {}
days_ago(400)
Redmine::DefaultData::Loader.load(site.language)
Setting.app_title = site.title
Setting.welcome_text = sentences['/'] = site.welcome
Setting.host_name = site.host
Setting.default_language = site.language
Setting.force_default_language_for_anonymous = '1'
Setting.text_formatting = 'common_mark'
Setting.gravatar_enabled = '0'
Setting.notified_events = []

User.where(login: 'admin').destroy_all
users = site.users.map do |entry|
  user = User.new(firstname: 'Konto', lastname: entry.name.capitalize, language: site.language)
  user.update!(
    login: entry.name, password: site.password, admin: entry.is_admin,
    mail: "#{entry.name}@example.invalid", mail_notification: 'none'
  )
  # Otherwise the first pages that the user reads would make these.
  user.atom_key
  user.pref.save!
  user
end
User.current = users.first

project = Project.create!(
  name: site.project.title, identifier: site.project.identifier, description: site.project.text,
  is_public: true, trackers: Tracker.all,
  enabled_module_names: Redmine::AccessControl.available_project_modules - [:repository]
)
home = "/projects/#{project.identifier}"
sentences[home] = site.project.text
developer = Role.givable.second
users.each { |user| Member.create!(project: project, user: user, roles: [developer]) }

versions = site.versions.map do |entry|
  version = project.versions.create!(
    name: entry.title, description: entry.text, effective_date: Date.today + 400 + entry.due_in
  )
  sentences["/versions/#{version.id}"] = entry.text
  version
end
categories = site.categories.to_h { |name| [name, project.issue_categories.create!(name: name)] }
site.files.each { |file| attach(project, file) }

trackers, priorities = Tracker.sorted.to_a, IssuePriority.all.to_a
open_statuses = IssueStatus.sorted.where(is_closed: false).to_a
closed = IssueStatus.sorted.find_by(is_closed: true)
site.tickets.each_with_index do |entry, n|
  days_ago(entry.age)
  User.current = users[n % users.size]
  issue = Issue.create!(
    project: project, tracker: trackers[n % trackers.size], author: User.current,
    subject: entry.title, description: entry.text, priority: priorities[n % priorities.size],
    category: categories[entry.category], assigned_to: users[n % 7], fixed_version: versions[n % 11],
    start_date: Date.today, due_date: (Date.today + 30 if n % 6 == 0)
  )
  attach(issue, entry.file) if entry.file
  entry.replies.each_with_index do |text, count|
    days_ago(entry.age * 0.8**(count + 1))
    User.current = users[(n + count + 1) % users.size]
    issue = Issue.find(issue.id)
    issue.init_journal(User.current, text)
    issue.update!(status: entry.is_closed ? closed : open_statuses[count + 1])
  end
  issue.add_watcher(users.second) if n % 40 == 5 && !issue.watched_by?(users.second)
  sentences["/issues/#{issue.id}"] = entry.sentence
end

User.current = users.first
site.wiki.each do |entry|
  days_ago(entry.age)
  page = WikiPage.new(wiki: project.wiki, title: entry.title)
  page.save_with_content(WikiContent.new(text: "# #{entry.title}", author: User.current))
  days_ago(entry.age - 1)
  page.content.update!(text: "# #{entry.title}\n\n#{entry.text}")
  path = page.title == project.wiki.start_page ? 'wiki' : "wiki/#{ERB::Util.url_encode(page.title)}"
  sentences["#{home}/#{path}"] = entry.sentence
end
site.news.each do |entry|
  days_ago(entry.age)
  news = project.news.create!(title: entry.title, description: entry.text, author: User.current)
  sentences["/news/#{news.id}"] = entry.sentence
end
site.documents.each do |entry|
  days_ago(entry.age)
  document = project.documents.create!(
    title: entry.title, description: entry.text, category: DocumentCategory.first
  )
  attach(document, entry.file)
  sentences["/documents/#{document.id}"] = entry.sentence
end
board = project.boards.create!(name: site.forum.title, description: site.forum.text)
sentences["#{home}/boards/#{board.id}"] = site.forum.text
site.topics.each do |entry|
  days_ago(entry.age)
  topic = board.messages.create!(subject: entry.title, content: entry.text, author: users.second)
  days_ago(entry.age - 1)
  board.messages.create!(
    subject: "RE: #{entry.title}", content: entry.reply, author: users.last, parent: topic
  )
  sentences["/boards/#{board.id}/topics/#{topic.id}"] = entry.sentence
end

File.write('paths.json', { sentences: sentences, users: users.to_h { [_1.login, _1.id] } }.to_json)
