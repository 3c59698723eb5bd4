# A Great Expectations checkpoint: the suites that a file must pass. GX 1.x checkpoints in JSON work too.
name: trips
config_version: 1.0
class_name: Checkpoint
run_name_template: "%Y%m%d-%H%M%S-$FILE_NAME"
validations:
  - expectation_suite_name: trips
