sources: [{backend: a}]
transforms: [{transform: a}]
sinks:
  - sink: a
    transforms: [{transform: a, options: {text: "${X:-a} $${b}"}}]
