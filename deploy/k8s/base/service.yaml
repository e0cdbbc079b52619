# No session affinity: a peer leaves a relay by dialling again from a fresh port.
apiVersion: v1
kind: Service
metadata:
  name: relay
  labels: {app.kubernetes.io/name: relay}
spec:
  selector: {app.kubernetes.io/name: relay}
  ports:
    - {name: http, port: 8080, targetPort: http}
    - {name: udp, port: 7777, targetPort: udp, protocol: UDP}
