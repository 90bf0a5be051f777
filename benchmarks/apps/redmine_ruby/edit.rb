# Replaces a text of the page that stdin names, and leaves the history that an author's edit would.
edit = JSON.parse($stdin.read, object_class: OpenStruct)
User.current = User.find_by_login(edit.author)
route = Rails.application.routes.recognize_path(edit.path)

record, attribute =
  case route[:controller]
  when 'welcome' then [Setting.find_by!(name: 'welcome_text'), :value]
  when 'wiki' then [Project.find(route[:project_id]).wiki.find_page(route[:id]).content, :text]
  when 'messages' then [Message.find(route[:id]), :content]
  else [route[:controller].classify.constantize.find(route[:id]), :description]
  end
text = record.public_send(attribute)
abort "#{edit.path} does not hold #{edit.old.inspect}" unless text.include?(edit.old)
record.init_journal(User.current) if record.is_a?(Issue)
record.author = User.current if record.is_a?(WikiContent)
record.update!(attribute => text.gsub(edit.old) { edit.new })
