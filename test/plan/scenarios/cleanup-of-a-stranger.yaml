cluster: m1 w1
file: m1
hosts:
  w1: { is: reinstalled fenced, record: { phase: tombstone } }
command: cleanup w1
