apiVersion: v2
name: cr-job
description: cr-job's review service, model server, knowledge base and nightly refresh
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
