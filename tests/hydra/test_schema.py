"""Pixar's USD loads the codeless plugin, and can apply and author each of its schemas."""

import unittest
from pathlib import Path

from pxr import Plug, Sdf, Usd, UsdGeom

FOLDER = Path(__file__).resolve().parents[2] / "assets" / "schema"
Plug.Registry().RegisterPlugins(str(FOLDER))


class Schema(unittest.TestCase):
    def setUp(self) -> None:
        self.stage = Usd.Stage.CreateInMemory()
        self.hair = UsdGeom.BasisCurves.Define(self.stage, "/Hair").GetPrim()

    def test_every_property_can_be_authored(self) -> None:
        layer = Sdf.Layer.OpenAsAnonymous(str(FOLDER / "generatedSchema.usda"))
        self.assertIn("HairProceduralAPI", layer.rootPrims)
        for schema in layer.rootPrims:
            is_multiple = Usd.SchemaRegistry.IsMultipleApplyAPISchema(schema.name)
            arguments = (schema.name, "wipe") if is_multiple else (schema.name,)
            self.assertTrue(self.hair.CanApplyAPI(*arguments), schema.name)
            self.assertTrue(self.hair.ApplyAPI(*arguments), schema.name)

            for spec in schema.properties:
                name = spec.name.replace("__INSTANCE_NAME__", "wipe")
                found = self.hair.GetProperty(name)
                self.assertTrue(found.IsDefined() and not found.IsCustom(), name)
                if isinstance(found, Usd.Relationship):
                    found.AddTarget("/Scalp")
                else:
                    self.assertEqual(found.Get(), spec.default, name)
                    found.Set(spec.typeName.defaultValue)
                self.assertTrue(found.IsAuthored(), name)

    def test_hair_applies_only_to_curves(self) -> None:
        mesh = UsdGeom.Mesh.Define(self.stage, "/Scalp").GetPrim()
        self.assertFalse(mesh.CanApplyAPI("HairProceduralAPI"))
        self.assertTrue(mesh.CanApplyAPI("PrimrowBlendAPI", "smile"))

    def test_the_assets_author_only_what_their_schemas_declare(self) -> None:
        checked = 0
        for file in FOLDER.parent.glob("*.usda"):
            stage = Usd.Stage.Open(str(file))
            for prim in stage.Traverse():
                declared = prim.GetPrimDefinition().GetPropertyNames()
                for name in prim.GetAuthoredPropertyNames():
                    if name.startswith(("hairProc:", "primrow:")) and ":params:" not in name:
                        self.assertTrue(name in declared, f"{name} of {prim.GetPath()} in {file}")
                        checked += 1
        self.assertGreater(checked, 0)


if __name__ == "__main__":
    unittest.main()
