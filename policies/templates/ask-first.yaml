# Ask first: reading is free, and anything that changes something waits for you.
# Tools are told apart by name, so check the simple view for your servers.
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
    - "*insert*"
    - "*replace*"
    - "*rename*"
    - "*upload*"
    - "*reset*"
    - "*checkout*"
    - "*publish*"
    - "add_*"
    - "*_add"
    - "set_*"
    - "post_*"
    - "drop*"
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
