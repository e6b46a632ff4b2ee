"""Result files: ours and other toolkits', and the record of how ours were made."""
