from srtui.cli import main

main(prog_name="srtui")
