version: 1
disable_existing_loggers: false

formatters:
  plain:
    format: "%(asctime)s  %(message)s"
    datefmt: "%H:%M:%S"

handlers:
  console:
    class: logging.StreamHandler
    formatter: plain
    stream: ext://sys.stderr

loggers:
  nanofin:
    level: INFO
  kedro.pipeline.node:  # names each node as it starts
    level: INFO

root:
  level: WARNING
  handlers: [console]
