- id: watchkeeper-lint
  name: watchkeeper lint
  description: Check manifests for faulty kubelet configs and removed APIs.
  language: python
  # It reads the whole repository, since a file that is named has to be a manifest.
  entry: watchkeeper lint .
  pass_filenames: false
  files: (?i)(\.(ya?ml|json)|(^|/)kustomization)$
