"""The checkout is a Streamlit application folder. A wheel holds it under the one name `abreast`."""

from tempfile import TemporaryDirectory

from setuptools import find_packages, setup

PACKAGES = [f"abreast.{name}" for name in find_packages(exclude=["tests", "tests.*"])]
BESIDE_THEM = ["models.yaml", ".streamlit/*.toml"]
BESIDE_THEM += ["requirements-dashinfer.txt", "requirements-openvino.txt"]

with TemporaryDirectory() as scratch:  # A lasting build/ would put deleted files into the wheel.
    setup(
        script_name="setup.py",  # Which keeps this file out.
        package_dir={"abreast": "."},
        packages=["abreast", *PACKAGES],
        package_data={"abreast": BESIDE_THEM} | {name: ["**/*"] for name in PACKAGES},
        exclude_package_data={"": ["*.pyc"]},
        include_package_data=False,
        options={"build": {"build_base": scratch}},
    )
