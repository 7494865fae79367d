# Three masters and five workers that do not share a login.
apiVersion: apps.sealos.io/v1beta1
kind: Cluster
metadata:
  name: mixed
spec:
  ssh: # A group's own ssh overrides this, field by field.
    user: root
    pk: ~/.ssh/id_ed25519
  hosts:
    - roles: [master]
      ips: [192.0.2.11, 192.0.2.12]
    - roles: [master]
      ips: ['192.0.2.13:2222']
      ssh:
        passwd: change-me
    - roles: [node]
      ips: [192.0.2.21-192.0.2.25]
      ssh:
        user: deploy # Anyone but root goes through sudo, with this password.
        passwd: change-me-too
