"""Every process that imports OpenVINO runs this first."""

import sys

# Importing OpenVINO sends usage figures to its maker wherever it finds this package. Abreast does
# not install it, but something else in the same Python may have. Now it cannot be imported.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
