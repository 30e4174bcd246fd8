# Sound objects, one for each kind whose fields changed with its API version.
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: a, namespace: default}
spec: {selector: {matchLabels: {app: a}}, template: {metadata: {labels: {app: a}}, spec: {containers: [{name: a, image: a}]}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: a, namespace: default}
spec: {selector: {matchLabels: {app: a}}, template: {metadata: {labels: {app: a}}, spec: {containers: [{name: a, image: a}]}}}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: a, namespace: default}
spec: {selector: {matchLabels: {app: a}}, template: {metadata: {labels: {app: a}}, spec: {containers: [{name: a, image: a}]}}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: a, namespace: default}
spec: {selector: {matchLabels: {app: a}}, template: {metadata: {labels: {app: a}}, spec: {containers: [{name: a, image: a}]}}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: a}
webhooks:
  - name: a.example.com
    clientConfig: {service: {namespace: absent, name: absent}}
    rules: [{apiGroups: [example.com], apiVersions: [v1], operations: [CREATE], resources: [widgets]}]
    sideEffects: None
    admissionReviewVersions: [v1]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: a}
webhooks:
  - name: a.example.com
    clientConfig: {service: {namespace: absent, name: absent}}
    rules: [{apiGroups: [example.com], apiVersions: [v1], operations: [CREATE], resources: [widgets]}]
    sideEffects: None
    admissionReviewVersions: [v1]
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  conversion: {strategy: None}
  versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object}}
      additionalPrinterColumns: [{name: Size, type: string, jsonPath: .spec.size}]
---
apiVersion: authorization.k8s.io/v1
kind: LocalSubjectAccessReview
metadata: {namespace: default}
spec: {groups: [a], resourceAttributes: {namespace: default, verb: get, resource: pods}}
---
apiVersion: authorization.k8s.io/v1
kind: SubjectAccessReview
metadata: {}
spec: {groups: [a], resourceAttributes: {verb: get, resource: pods}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: a, namespace: default}
spec:
  maxReplicas: 2
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}
  metrics:
    - {type: Resource, resource: {name: cpu, target: &target {type: AverageValue, averageValue: "1"}}}
    - {type: ContainerResource, containerResource: {name: cpu, container: a, target: *target}}
    - {type: Pods, pods: {metric: {name: a}, target: *target}}
    - {type: Object, object: {metric: {name: a}, describedObject: {apiVersion: v1, kind: Service, name: a}, target: *target}}
    - {type: External, external: {metric: {name: a}, target: *target}}
---
apiVersion: certificates.k8s.io/v1
kind: CertificateSigningRequest
metadata: {name: a}
spec:
  signerName: example.com/a
  usages: [client auth]
  request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlHTE1EOENBUUF3RERFS01BZ0dBMVVFQXd3QllUQXFNQVVHQXl0bGNBTWhBTUtXRnB3elBGbzNwY3FUVmpncApOa2kra0ZIZ05ISnN3VDI4ZDd0MkM5YytvQUF3QlFZREsyVndBMEVBMlFuS0k0c2NreDEzcVZFTjF3ZHFUVjVRCkRwMUJlUG5odjNxZFJDQmpucU14NXZqcllsTFkzaE5jVlhYYndMZzRKbDIvY0pYTDF4VzZ5UE1PakQ1VUNRPT0KLS0tLS1FTkQgQ0VSVElGSUNBVEUgUkVRVUVTVC0tLS0tCg==
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: a, namespace: default}
addressType: IPv4
endpoints: [{addresses: [192.0.2.1]}]
---
apiVersion: events.k8s.io/v1
kind: Event
metadata: {name: a, namespace: default}
regarding: {kind: Pod, namespace: default, name: a}
eventTime: "2025-01-01T00:00:00.000000Z"
type: Normal
action: Start
reason: Started
reportingController: example.com/a
reportingInstance: a
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata: {name: a}
spec: {type: Limited, limited: {nominalConcurrencyShares: 5, limitResponse: {type: Reject}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: a, namespace: default}
spec:
  defaultBackend: {service: {name: a, port: {number: 80}}}
  rules:
    - http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: a, port: {number: 80}}}}]}
