"""A site that has set up the scripts for Slurm, as the manual says."""

import json
import shutil

import harness


class Site:
    def __init__(self, root, prefix=harness.BUILD):
        self.scripts, self.folder = root / "scripts", root / "site"
        shutil.copytree(harness.SOURCE / "packaging" / "slurm", self.scripts)
        self.folder.mkdir()
        self.configure(prefix=prefix, folder=self.folder, partitions="other traced")
        self.keep_summaries()

    def configure(self, **settings):
        with (self.scripts / "site.conf").open("a") as file:
            file.writelines(f"{name}='{value}'\n" for name, value in settings.items())

    def keep_summaries(self, **options):
        return harness.run([self.scripts / "keep-summaries"], **options)

    def jobs_in(self, name):
        return sorted((self.folder / name).glob("[0-9]*"))

    def summaries(self, job=None):
        paths = (self.folder / "summaries").rglob("*.json")
        found = [json.loads(path.read_text()) for path in paths]
        return [summary for summary in found if job in (None, summary["job"]["id"])]
