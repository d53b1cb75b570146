from lmscore.cli import app

app(prog_name="lmscore")
