# Profiles every JVM on every node. Replace the image and the receiver's URL.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: hotwalk
spec:
  selector:
    matchLabels:
      app: hotwalk
  template:
    metadata:
      labels:
        app: hotwalk
    spec:
      hostPID: true
      automountServiceAccountToken: false
      containers:
        - name: hotwalk
          image: hotwalk:0.1.0
          env:
            - name: HOTWALK_PYROSCOPE
              value: http://pyroscope:4040
            # Health and metrics only: profiles are not served without a token.
            - name: HOTWALK_LISTEN
              value: 0.0.0.0:9464
            - name: NODE
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
            - name: HOTWALK_LABEL
              value: node=$(NODE)
          ports:
            - name: metrics
              containerPort: 9464
          livenessProbe:
            httpGet:
              path: /healthz
              port: metrics
          resources:
            requests:
              cpu: 50m
              memory: 128Mi
            limits:
              memory: 1Gi
          securityContext:
            runAsUser: 0
            readOnlyRootFilesystem: true
            seccompProfile:
              type: RuntimeDefault
            # The default profile forbids reading another container's processes.
            appArmorProfile:
              type: Unconfined
            capabilities:
              drop: [ALL]
              add: [BPF, PERFMON, SYS_PTRACE, DAC_READ_SEARCH, CHECKPOINT_RESTORE, SYSLOG, SYS_NICE]
