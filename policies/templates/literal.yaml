# Literal: judges by spelling alone, as the Go agent-firewall does.
# Every rm -rf is blocked, and every git push is asked about.
version: 1

# Nothing on the disk is looked at or saved, so there is no undo. No answer is remembered.
literal: true
