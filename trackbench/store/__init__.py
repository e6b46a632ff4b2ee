"""Result files, ours and other toolkits', and the records of how ours were made."""
