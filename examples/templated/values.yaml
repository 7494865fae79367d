name: prod
masters: [192.0.2.11]
workers: [192.0.2.21, 192.0.2.22]
