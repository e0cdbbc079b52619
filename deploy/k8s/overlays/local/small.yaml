# Leaves room for a rollout's extra pods on a two-core node.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: relay
spec:
  template:
    spec:
      containers:
        - name: relay
          resources:
            requests: {cpu: 100m, memory: 64Mi}
---
# A development cluster rarely has a metrics server, and the autoscaler would undo kubectl scale.
$patch: delete
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: relay
