# Ask first: reading is free, and anything that changes something waits for you.
# With the app closed nobody can answer, so those calls are blocked.
version: 1

tools:
  case_insensitive: true
  ask:
    - "*write*"
    - "*edit*"
    - "*create*"
    - "*update*"
    - "*delete*"
    - "*remove*"
    - "move*"
    - "*patch"
    - "*push*"
    - "*merge*"
    - "*commit"
    - "*send*"
    - "*deploy*"
    - "exec*"
    - "run*"
    - "*bash*"
    - "*shell*"
    - "*terminal*"
