# A base to build an overlay on. PostgreSQL, Redis, the Secret and an ingress are yours to supply:
# see docs/cms/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - deployment.yaml
  - service.yaml
  - disruption-budget.yaml
configMapGenerator:
  - name: onceward
    literals:
      # Long enough for the cluster to stop sending requests to a pod that is going.
      - SHUTDOWN_DRAIN=10s
