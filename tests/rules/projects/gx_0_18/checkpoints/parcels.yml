name: parcels
config_version: 1.0
template_name:
module_name: great_expectations.checkpoint
class_name: Checkpoint
run_name_template: '%Y-$FILE_NAME'
expectation_suite_name:
batch_request: {}
action_list:
  - name: store_validation_result
    action:
      class_name: StoreValidationResultAction
  - name: store_evaluation_params
    action:
      class_name: StoreEvaluationParametersAction
  - name: update_data_docs
    action:
      class_name: UpdateDataDocsAction
evaluation_parameters:
  heaviest: 30
runtime_configuration: {}
validations:
  - expectation_suite_name: parcels.profiled
  - expectation_suite_name: parcels.written
profilers: []
ge_cloud_id:
expectation_suite_ge_cloud_id:
