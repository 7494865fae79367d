cluster: m1 m2 m3 w1 w2
hosts:
  w1: { record: { balancer: [192.0.2.11] } }
  w2: { is: hidden, record: { balancer: [192.0.2.11] } }
status: true
