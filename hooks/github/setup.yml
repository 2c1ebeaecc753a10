      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install evalgit
        env:
          EVALGIT_SOURCE: @SOURCE@
        run: pipx install --python "$(command -v python)" "$EVALGIT_SOURCE"
