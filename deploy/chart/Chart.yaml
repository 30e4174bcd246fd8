apiVersion: v2
name: watchkeeper
description: A dashboard for Kubernetes and OpenShift fleets that remembers what the clusters forget
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.25.0-0"
