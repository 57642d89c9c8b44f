model: kept
hooks:
  pre_tool_call:
    - command: "/bin/sh -c '\"$0\" \"$@\"; code=$?; [ $code -le 2 ] && exit $code; echo \"{\\\"action\\\":\\\"block\\\",\\\"message\\\":\\\"policyc blocked this call: its hook did not run; see policyc status\\\"}\"; exit 2' /home/dev/bin/policyc hook hermes --policy /home/dev/chosen.policy --approvals off --shadow --seed 7 --state /home/dev/elsewhere"
      timeout: 30
      fail_closed: true
  post_tool_call:
    - command: "/bin/sh -c '\"$0\" \"$@\"; code=$?; [ $code -le 2 ] && exit $code; echo \"{\\\"action\\\":\\\"block\\\",\\\"message\\\":\\\"policyc blocked this call: its hook did not run; see policyc status\\\"}\"; exit 2' /home/dev/bin/policyc hook hermes --policy /home/dev/chosen.policy --approvals off --shadow --seed 7 --state /home/dev/elsewhere"
      timeout: 30
