config.allow_concurrency = false  # Its threads would deadlock on SQLite.
config.active_job.queue_adapter = :inline
config.log_level = :warn
config.logger = Logger.new($stderr, level: :warn)
