apiVersion: v1
kind: Service
metadata:
  name: relay
spec:
  type: NodePort
  ports:
    - {port: 8080, nodePort: 30080}
    - {port: 7777, protocol: UDP, nodePort: 30777}
