apiVersion: apps/v1
kind: Deployment
metadata:
  name: onceward
  labels:
    app.kubernetes.io/name: onceward
spec:
  replicas: 2
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels:
      app.kubernetes.io/name: onceward
  template:
    metadata:
      labels:
        app.kubernetes.io/name: onceward
    spec:
      # SHUTDOWN_DRAIN, then 60 s for running requests, then 5 s to disconnect.
      terminationGracePeriodSeconds: 80
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: onceward
      containers:
        - name: onceward
          image: onceward
          ports:
            - { name: admin, containerPort: 3001 }
            - { name: content, containerPort: 3002 }
          envFrom:
            - configMapRef: { name: onceward }
            - secretRef: { name: onceward }
          # Named, so that a pod can't start without them and fall back on SQLite or memory.
          env:
            - name: DATABASE_URL
              valueFrom:
                secretKeyRef: { name: onceward, key: DATABASE_URL }
            - name: REDIS_URL
              valueFrom:
                secretKeyRef: { name: onceward, key: REDIS_URL }
          # An hour for migrations and indexing, since a migration that is killed starts over.
          startupProbe:
            httpGet: { path: /startup, port: admin }
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 1800
          livenessProbe:
            httpGet: { path: /healthz, port: admin }
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: content }
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 2
          resources:
            requests: { cpu: 500m, memory: 512Mi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          # Uploads pass through it on their way to the bucket that MEDIA_URL names.
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: tmp, emptyDir: {} }
