# For a development cluster. It admits anyone who can reach a node, without TLS.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: roomrelay
resources:
  - ../../base
  - redis.yaml
configMapGenerator:
  - name: relay
    behavior: merge
    literals:
      - RELAY_ANONYMOUS=true
      # With no host, peers keep the one that they dialled.
      - RELAY_PUBLIC_URL=http://:30080
      - RELAY_PUBLIC_UDP=:30777
patches:
  - path: node-ports.yaml
  - path: small.yaml
