"""Packaging for spark-linkage."""

import re
from glob import glob
from pathlib import Path

from setuptools import find_packages, setup

ROOT = Path(__file__).parent
README = ROOT / "README.md"
(VERSION,) = re.findall(r'__version__ = "(.+)"', (ROOT / "linkage/__init__.py").read_text("utf-8"))
DATA = ["csv", "tsv", "txt", "json", "toml", "html", "css", "js", "properties", "typed"]

setup(
    name="spark-linkage",
    version=VERSION,
    description="Fellegi-Sunter record linkage on Spark",
    long_description=README.read_text("utf-8") if README.exists() else "",
    long_description_content_type="text/markdown",
    license="Apache-2.0",
    python_requires=">=3.11",
    packages=find_packages(include=["linkage", "linkage.*", "udfs", "udfs.*"]),
    package_data={"": [f"**/*.{extension}" for extension in DATA]},
    # spark-submit wants a script, so an installation brings these along.
    data_files=[
        ("share/linkage/jobs", sorted(glob("jobs/*.py"))),
        ("share/linkage/conf", sorted(glob("conf/*.conf"))),
    ],
    entry_points={"console_scripts": ["linkage = linkage.cli:main"]},
    install_requires=[
        "anyascii>=0.3",
        "jellyfish>=1.0",
        "jinja2>=3.1",
        "nicknames>=0.1",
        "numba>=0.62",
        "numpy>=1.26",
        "openpyxl>=3.1",
        "pandas>=2.2",  # mapInArrow refuses to run without it
        "plotly>=5.24",
        "pyarrow>=18",
        "pydantic>=2.6",
        "pyspark>=3.5,<5",
        "pyspellchecker>=0.8",  # the ordinary words of each language
        "rich>=13",
        "scipy>=1.12",
        "setuptools; python_version >= '3.12'",  # PySpark 3.5 imports distutils
    ],
    extras_require={
        "benchmark": ["editdistpy", "psutil", "rapidfuzz", "symspellpy"],
        "connect": ["pyspark[connect]"],
        "dev": [
            "hypothesis",
            "mypy",
            "playwright",
            "pytest",
            "rapidfuzz",
            "ruff",
            "types-openpyxl",
        ],
        # For the tests marked `cluster`. Flask runs moto's S3 server.
        "integration": ["flask", "flask-cors", "moto[s3]", "pyspark[connect]"],
    },
)
