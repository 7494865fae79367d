apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      app: {{ .Release.Name }}
  template:
    metadata:
      labels:
        app: {{ .Release.Name }}
    spec:
      terminationGracePeriodSeconds: 1
      tolerations:
        - key: node-role.kubernetes.io/control-plane
      containers:
        - name: greeter
          image: {{ .Values.image }}
          command: [/bin/busybox, sh, -c, 'echo "$REPLY_TEXT" > /tmp/index.html; exec /bin/busybox httpd -f -h /tmp']
          env:
            - name: REPLY_TEXT
              value: {{ printf "%s from %s" .Values.greeting .Chart.Version | quote }}
          readinessProbe:
            httpGet: { port: 80 }
            periodSeconds: 1
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
spec:
  selector:
    app: {{ .Release.Name }}
  ports:
    - port: 80
