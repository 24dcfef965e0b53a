"""A list of RDKit molecules as one batch: atoms are nodes, and bonds are edges."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from graphhaar.inputs.collections.attributes import Attribute, read_attribute
from graphhaar.inputs.collections.batch import GraphBatch, starts_of


def batch_of_molecules(molecules: Sequence[Any]) -> GraphBatch:
    """Atoms come in their own order, less hydrogens. Properties and conformers are not read.

    No attribute depends on the order of the atoms. A chiral tag does, so only its presence counts.
    """
    on_atoms: dict[str, list] = {}
    on_bonds: dict[str, list] = {}
    ends: list[int] = []
    sizes, n_atoms = [], 0
    for number, given in enumerate(molecules):
        try:
            molecule = standard_form(given)
        except ValueError as error:
            raise ValueError(f"RDKit cannot make sense of molecule {number}: {error}") from None
        atoms = list(map(molecule.GetAtomWithIdx, range(molecule.GetNumAtoms())))
        bonds = list(map(molecule.GetBondWithIdx, range(molecule.GetNumBonds())))
        _extend(on_atoms, _describe_atoms(molecule, atoms))
        _extend(on_bonds, {"bond": [bond.GetBondType().name for bond in bonds]})
        for bond in bonds:
            ends += n_atoms + bond.GetBeginAtomIdx(), n_atoms + bond.GetEndAtomIdx()
        sizes.append(len(atoms))
        n_atoms += len(atoms)
    sources = np.array(ends, np.int64)  # bond b gives the arcs 2b and 2b + 1
    arcs = np.argsort(sources, stable=True)
    return GraphBatch(
        starts_of(sizes),
        starts_of(np.bincount(sources, minlength=n_atoms)),
        sources[arcs ^ 1],
        _as_attributes(on_atoms),
        {name: each[arcs // 2] for name, each in _as_attributes(on_bonds).items()},
    )


def standard_form(molecule: Any) -> Any:
    """A copy in which rings and hydrogens read the same, however the molecule was built."""
    from rdkit import Chem

    settings: Any = Chem.RemoveHsParameters()
    settings.showWarnings = False  # about those that have to stay, such as a lone proton
    return Chem.RemoveHs(molecule, settings, sanitize=True)


def atoms_that_are_nodes(molecule: Any) -> list[int]:
    """The numbers of the atoms that :func:`standard_form` keeps."""
    from rdkit import Chem

    marked = Chem.Mol(molecule)
    for atom in marked.GetAtoms():
        atom.SetIntProp("place", atom.GetIdx())
    return [atom.GetIntProp("place") for atom in standard_form(marked).GetAtoms()]


def _describe_atoms(molecule: Any, atoms: list[Any]) -> dict[str, list]:
    from rdkit.Chem import rdMolDescriptors

    crippen = rdMolDescriptors._CalcCrippenContribs(molecule)
    return {
        "element": [atom.GetSymbol() for atom in atoms],
        "hybridization": [atom.GetHybridization().name for atom in atoms],
        "aromatic": [atom.GetIsAromatic() for atom in atoms],
        "in_ring": [atom.IsInRing() for atom in atoms],
        "chiral": [bool(atom.GetChiralTag()) for atom in atoms],
        "hydrogens": [atom.GetTotalNumHs(True) for atom in atoms],
        "charge": [atom.GetFormalCharge() for atom in atoms],
        "logp": [logp for logp, _ in crippen],
        "refractivity": [refractivity for _, refractivity in crippen],
        "polar_area": list(rdMolDescriptors._CalcTPSAContribs(molecule)),
    }


def _extend(columns: dict[str, list], more: dict[str, list]) -> None:
    for name, entries in more.items():
        columns.setdefault(name, []).extend(entries)


def _as_attributes(columns: dict[str, list]) -> dict[str, Attribute]:
    return {name: read_attribute(columns[name], f"attribute {name!r}") for name in sorted(columns)}
