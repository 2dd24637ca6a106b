server:
  mlflow_tracking_uri: ${oc.env:MLFLOW_TRACKING_URI,'sqlite:///mlflow.db'}

tracking:
  experiment:
    name: nanofin
  params:
    dict_params:
      flatten: true
    long_params_strategy: truncate
