"""What every package needs: errors, files, processes, the terminal and limits."""
