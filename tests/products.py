"""Small products in the published layouts, around real pixels."""

import shutil
from pathlib import Path

import numpy as np
from affine import Affine
from making import TEN_METRES, UTM, raster

SENTINEL = {"B02": 10, "B03": 10, "B04": 10, "B08": 10, "B05": 20, "B11": 20, "B12": 20}
_JP2 = {"driver": "JP2OpenJPEG", "reversible": "yes", "quality": 100}


def sentinel(folder, day, values, scl=4, baseline="05.00", tile="33TWK", packed=False, **grid):
    """`values` are reflectances times 10,000 at 10 m, in the order of SENTINEL."""
    crs, transform = grid.get("crs", UTM), grid.get("transform", TEN_METRES)
    stamp, offset = f"{day.replace('-', '')}T100031", 1000 * (baseline >= "04.00")
    name = f"S2A_MSIL2A_{stamp}_N{baseline.replace('.', '')}_R122_T{tile}_{stamp}.SAFE"
    safe = Path(folder, name)
    layers = {
        (b, m): np.where(v > 0, v + offset, 0)
        for (b, m), v in zip(SENTINEL.items(), values, strict=True)
    }
    layers |= {("SCL", 20): np.broadcast_to(scl, values[0].shape), ("B02", 20): values[0] * 0 + 7}
    for (band, metres), pixels in layers.items():
        images = safe / f"GRANULE/L2A_T{tile}_A000001_{stamp}/IMG_DATA/R{metres}m"
        step = metres // 10
        images.mkdir(parents=True, exist_ok=True)
        stored = pixels[::step, ::step].astype(np.uint8 if band == "SCL" else np.uint16)
        raster(
            images / f"T{tile}_{stamp}_{band}_{metres}m.jp2",
            stored,
            None,
            crs,
            transform @ Affine.scale(step),
            **_JP2,
        )
    offsets = "".join(f'<BOA_ADD_OFFSET band_id="{n}">-1000</BOA_ADD_OFFSET>' for n in range(13))
    offsets = (
        f"<BOA_ADD_OFFSET_VALUES_LIST>{offsets}</BOA_ADD_OFFSET_VALUES_LIST>" if offset else ""
    )
    (safe / "MTD_MSIL2A.xml").write_text(f"""<?xml version="1.0" encoding="UTF-8"?>
<n1:Level-2A_User_Product xmlns:n1="urn:level-2a"><n1:General_Info><Product_Info>
  <PRODUCT_START_TIME>{day}T10:00:31.024Z</PRODUCT_START_TIME>
  <PRODUCT_URI>{name}</PRODUCT_URI><PROCESSING_BASELINE>{baseline}</PROCESSING_BASELINE>
  <Datatake><SPACECRAFT_NAME>Sentinel-2A</SPACECRAFT_NAME></Datatake>
</Product_Info><Product_Image_Characteristics><QUANTIFICATION_VALUES_LIST>
  <BOA_QUANTIFICATION_VALUE unit="none">10000</BOA_QUANTIFICATION_VALUE>
</QUANTIFICATION_VALUES_LIST>{offsets}
</Product_Image_Characteristics></n1:General_Info></n1:Level-2A_User_Product>""")
    return _pack(safe, "zip", folder, name) if packed else safe


def landsat(folder, day, values, qa=21824, sensor="LC08", packed=False, level="L2SP"):
    """`values` are reflectances times 10,000: blue, green, red, nir, swir1 and swir2."""
    stem = f"{sensor}_{level}_022049_{day.replace('-', '')}_20200101_02_T1"
    numbers, thermal = ((2, 3, 4, 5, 6, 7), 10) if sensor == "LC08" else ((1, 2, 3, 4, 5, 7), 6)
    scene = Path(folder, stem)
    scene.mkdir(parents=True)
    layers = {
        f"SR_B{n}": np.rint((v / 1e4 + 0.2) / 2.75e-5) for n, v in zip(numbers, values, strict=True)
    }
    for band, pixels in (layers | {f"ST_B{thermal}": 44000, "QA_PIXEL": qa}).items():
        stored = np.broadcast_to(pixels, values[0].shape).astype(np.uint16)
        raster(
            scene / f"{stem}_{band}.TIF",
            stored,
            transform=TEN_METRES @ Affine.scale(3),
            nodata=int(band == "QA_PIXEL"),
        )

    def rescaling(scale, offset):
        return "\n".join(
            f"REFLECTANCE_MULT_BAND_{n} = {scale}\nREFLECTANCE_ADD_BAND_{n} = {offset}"
            for n in numbers
        )

    groups = {
        "PRODUCT_CONTENTS": f'PROCESSING_LEVEL = "{level}"',
        "IMAGE_ATTRIBUTES": f'SPACECRAFT_ID = "LANDSAT_{sensor[-1]}"\nDATE_ACQUIRED = {day}',
        "LEVEL2_SURFACE_REFLECTANCE_PARAMETERS": rescaling("2.75e-05", "-0.2"),
        "LEVEL2_SURFACE_TEMPERATURE_PARAMETERS": (
            f"TEMPERATURE_MULT_BAND_ST_B{thermal} = 0.00341802\n"
            f"TEMPERATURE_ADD_BAND_ST_B{thermal} = 149.0"
        ),
        "LEVEL1_PROCESSING_RECORD": 'PROCESSING_LEVEL = "L1TP"',
        "LEVEL1_RADIOMETRIC_RESCALING": rescaling("2.0000E-05", "-0.100000"),
    }
    body = "".join(
        f"  GROUP = {name}\n{lines}\n  END_GROUP = {name}\n" for name, lines in groups.items()
    )
    text = f"GROUP = LANDSAT_METADATA_FILE\n{body}END_GROUP = LANDSAT_METADATA_FILE\nEND\n"
    (scene / f"{stem}_MTL.txt").write_text(text)
    return _pack(scene, packed, scene, ".") if packed else scene


def _pack(product, kind, root, base):
    archive = shutil.make_archive(str(product), kind, root, base)
    shutil.rmtree(product)
    return Path(archive)
