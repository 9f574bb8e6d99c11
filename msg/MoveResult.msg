# A controller's report on a Move. After STARTED, only "stop" replaces the move.

string STARTED=started
string DONE=done
string FAILED=failed

string id
string status
string message  # Why it failed.
