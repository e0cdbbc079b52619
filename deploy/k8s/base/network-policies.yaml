apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: relay
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: relay}
  policyTypes: [Ingress]
  ingress:
    # Peers, from anywhere.
    - ports:
        - {port: 8080, protocol: TCP}
        - {port: 7777, protocol: UDP}
    # The mesh.
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: relay}
      ports:
        - {port: 7778, protocol: UDP}
    # The admin port. The kubelet's probes and kubectl port-forward need no rule.
    - from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: monitoring}
      ports:
        - {port: 9090, protocol: TCP}
---
# For a Redis that runs in this namespace.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: redis
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: redis}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: relay}
      ports:
        - {port: 6379, protocol: TCP}
