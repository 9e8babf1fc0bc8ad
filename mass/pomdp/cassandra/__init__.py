"""Reading Cassandra's .POMDP format, as described at pomdp.org/code/pomdp-file-spec.html."""
