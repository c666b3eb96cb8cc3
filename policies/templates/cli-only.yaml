# Command line only: shell tools and local resources, and nothing else.
# A shell can reach the network and any file. Use Contain mode to limit that.
version: 1

tools:
  case_insensitive: true
  allow:
    - execute_bash_command
    - execute_command
    - run_command
    - run_shell_command
    - run_in_terminal
    - bash
    - shell
    - "shell[._]*"
    - "cli[._]*"

resources:
  allow_schemes: [file, local]

prompts:
  strict: true
