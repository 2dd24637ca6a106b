import numpy as np
from scipy.linalg import lu_factor, lu_solve


def reduced_basis(sector, bar, effort):
    split = sector.first_tm
    n = len(sector.transverse)
    if effort is None:
        return np.eye(split), np.eye(n - split)
    b0, b1, steps, keep, shift, low = effort
    M = sector.tm_mass.real
    B = sector.stiffness.real.copy()
    e = bar.index.real**2
    s = e * shift
    B[split:, split:] -= s * M
    B[np.arange(split), np.arange(split)] -= s
    lu = lu_factor(B, check_finite=False)
    mean = 1 + (e - 1) * bar.length * bar.width / bar.period**2
    prop = np.pi * bar.period**2 * max(mean, bar.substrate_n**2)
    b = int((b0 + b1 * prop) * len(sector.polarisations) / 2)
    g = np.sort(sector.transverse)[min(b, n) - 1] * (1 + 1e-9)
    X = np.eye(n)[:, sector.transverse <= g]
    blocks = [X]
    for i in range(steps):
        X = np.vstack([X[:split], M @ X[split:]]) if i or not low else X
        X = np.linalg.qr(lu_solve(lu, X, check_finite=False))[0]
        blocks.append(X)
    U = np.hstack([blocks[i] for i in keep])
    out = []
    for P in U[:split], U[split:]:
        w, v = np.linalg.eigh(P.T @ P)
        k = w > 1e-9
        out.append(P @ (v[:, k] / np.sqrt(w[k])))
    return out
