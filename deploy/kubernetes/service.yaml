apiVersion: v1
kind: Service
metadata:
  name: onceward
  labels:
    app.kubernetes.io/name: onceward
spec:
  selector:
    app.kubernetes.io/name: onceward
  ports:
    - { name: admin, port: 3001, targetPort: admin }
    - { name: content, port: 3002, targetPort: content }
