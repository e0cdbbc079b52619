apiVersion: apps/v1
kind: Deployment
metadata:
  name: relay
spec:
  # Left to the autoscaler, or each apply would set it back to three.
  replicas: null
  # A load balancer learns of new and old pods far later than a Service does. This
  # must outlast its wait to start using one, and preStop its wait to stop.
  minReadySeconds: 60
  template:
    spec:
      terminationGracePeriodSeconds: 70
      containers:
        - name: relay
          lifecycle:
            preStop:
              sleep: {seconds: 45}
          env:
            - name: RELAY_REDIS
              valueFrom:
                secretKeyRef: {name: relay, key: redis}
            - name: RELAY_JWT_SECRET
              valueFrom:
                secretKeyRef: {name: relay, key: jwt-secret}
          volumeMounts:
            - {name: tls, mountPath: /etc/roomrelay/tls, readOnly: true}
      volumes:
        # The relay reloads a renewed certificate by itself.
        - name: tls
          secret: {secretName: relay-tls, defaultMode: 0440}
