# A controller's report on a Move. After STARTED, only "stop" replaces the move.

string STARTED=started
string DONE=done
string FAILED=failed    # It may be planned and sent again, under a new id.
string ABORTED=aborted  # It must not be.

string id
string status
string message  # Why it failed.
