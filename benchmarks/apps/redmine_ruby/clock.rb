# The time as Redmine sees it: the machine's, plus the seconds in the file `clock`.
module ShiftedClock
  FILE = Rails.root.join('clock')
  singleton_class.attr_accessor :offset

  def self.read
    self.offset = FILE.read.to_i
  end

  def now(...)
    super + ShiftedClock.offset
  end
end
ShiftedClock.read
Time.singleton_class.prepend(ShiftedClock)
Date.singleton_class.prepend(Module.new { def today = Time.now.to_date })
ActiveSupport::Notifications.subscribe('start_processing.action_controller') { ShiftedClock.read }
