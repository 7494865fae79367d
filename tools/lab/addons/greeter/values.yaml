greeting: hello
replicas: 1
image: lab.invalid/busybox:1
