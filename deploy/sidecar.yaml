# A JVM with hotwalk beside it. Replace the two images and the receiver's URL.
apiVersion: v1
kind: Pod
metadata:
  name: app
spec:
  shareProcessNamespace: true
  containers:
    - name: app
      image: app:latest
    - name: hotwalk
      image: hotwalk:0.1.0
      env:
        - name: HOTWALK_PYROSCOPE
          value: http://pyroscope:4040
        - name: POD
          valueFrom:
            fieldRef:
              fieldPath: metadata.name
        - name: HOTWALK_LABEL
          value: pod=$(POD)
      resources:
        requests:
          cpu: 10m
          memory: 64Mi
        limits:
          memory: 512Mi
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
          add: [BPF, PERFMON, SYS_PTRACE]
