cluster: m1 m2
strays: { m3: '' }
command: remove-member m3
