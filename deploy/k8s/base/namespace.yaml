apiVersion: v1
kind: Namespace
metadata:
  name: roomrelay
  labels:
    pod-security.kubernetes.io/enforce: restricted
    # Enforcement refuses only pods. This reports a Deployment as it is applied.
    pod-security.kubernetes.io/warn: restricted
