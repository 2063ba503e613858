%YAML 1.2
---
name: &a "b\n"
list:
  - *a
  - [1, -2.5e3, {c: ~}]
text: |
  d
